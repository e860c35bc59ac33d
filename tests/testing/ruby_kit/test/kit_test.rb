# frozen_string_literal: true

require "minitest/autorun"
require "kward/testing"

# The Ruby kit, used as a plugin's author would. tests/frontends/cli/test_testing.py runs it.
class KitTest < Minitest::Test
  SHELL = "shell_command_before"

  def plugin = @plugin ||= load_plugin(".")

  def test_both_languages_are_one_stack
    outcome = plugin.emit(SHELL, command: "ll")
    assert_equal [%w[expand python], %w[score ruby]], (outcome.trace.map { |run| [run.id, run.language] })
    assert_equal({ command: "ls -l --all" }, outcome.payload)
  end

  def test_the_user_is_scripted
    plugin = load_plugin("plugin.rb", config: { plugins: { rb: { question: "Sure?" } } })
    plugin.answer(true, "us")
    assert_predicate plugin.check_tool("run_shell_command", command: "make install"), :allowed?
    2.times { plugin.run_command("zone") }
    assert_equal [["Sure?"], ['"us"', "nil"]], [plugin.requests.first.messages, plugin.said]
  end

  def test_a_stub_reaches_the_plugins_own_class_and_is_undone
    scorer = plugin.constant(:Scorer)
    plugin.stub("Scorer#score") { |command| command == "ls" ? 100 : 0 }
    refute_predicate plugin.emit(SHELL, command: "ls"), :allowed?
    plugin.stub("Scorer.limit", 100)
    assert_predicate plugin.emit(SHELL, command: "ls"), :allowed?
    assert_raises(NameError) { plugin.stub("Scorer.limt", 1) }
    plugin.close
    assert_equal [5, 2], [scorer.limit, scorer.new.score("ls")]
  end

  def test_a_crash_fails_the_test_unless_it_opts_out
    assert_predicate load_plugin(".", fail_on_crash: false).emit("git_commit_before").trace.first, :failed?
    error = assert_raises(Kward::Testing::HookCrashed) { plugin.emit("git_commit_before") }
    assert_match(/Hook crash failed: no luck .*plugin\.rb:16/, error.message)
  end

  def test_a_hook_that_hangs_meets_its_deadline_and_the_next_one_runs
    plugin = load_plugin(".", config: { kward_host: { hook_timeout_seconds: 0.5 } }, fail_on_crash: false)
    assert_match "timed out", plugin.emit("git_diff_before").message
    assert_equal "deny", plugin.emit("turn_start").decision
  end

  def test_the_home_and_the_working_folder_are_scratch_and_come_back
    before = [Dir.pwd, ENV.to_h]
    Kward::Testing.load_plugin(".") do |plugin|
      plugin.run_command("write")
      assert (plugin.home / ".kward/a").exist? && (plugin.workspace / "b").exist?
    end
    assert_equal before, [Dir.pwd, ENV.to_h]
  end

  def test_a_variable_that_the_test_sets_reaches_the_host
    assert_nil plugin.run_command("token")
    ENV["A_TOKEN"] = "abc"
    assert_equal "abc", plugin.run_command("token").message
  ensure
    ENV.delete("A_TOKEN")
  end

  def test_the_rest_of_a_session
    plugin.name = "demo"
    plugin.publish("answer", content: "Hi")
    turns = []
    plugin.run_command("french") { |system| turns << system }
    assert_equal ["demo", "Be brief.", ["answer"], ["In French."]],
                 [plugin.status.text, plugin.prompt_context, plugin.said, turns]
    assert_equal [{ "n" => 1 }, "x"], [plugin.run_action("rb/count").data, plugin.call_tool("echo", text: "x")]
    assert_predicate plugin.after_tool("echo", { text: "x" }, error: "It broke."), :allowed?
    assert_equal "Echoes", plugin.host.tools["echo"].description
  end

  def test_a_required_file_registers_for_each_load_and_reload
    plugin.host.reload
    [plugin, load_plugin(".")].each { |each| assert_includes each.hooks.map(&:id), "required" }
  end

  def test_no_thread_outlives_its_stack
    load_plugin(".").close
    before = Thread.list
    load_plugin(".").close
    assert((Thread.list - before).all? { |thread| thread.join(10) })
  end

  def test_mistakes_name_their_cause
    assert_match "is no plugin", assert_raises(Kward::Testing::HostError) { load_plugin("absent.rb") }.message
    assert_match "absent", assert_raises(Kward::Testing::HostError) { plugin.run_action("rb/absent") }.message
    assert_match "load_plugin", assert_raises(RuntimeError) { Kward.plugin { nil } }.message
    assert_raises(NoMethodError) { plugin.emit("turn_start").alowed? }
  end
end
