# frozen_string_literal: true

require "pathname"
require_relative "../../../testing/host_process"
require_relative "../../../testing/scratch"

module Kward
  module Testing
    # A session with the plugins under test, from `load_plugin` until `close`.
    class LoadedPlugin
      Scratch = KwardHost::Testing::Scratch
      STUB_TARGET = /\A(?<owner>[A-Z][\w:]*)(?<separator>[.#])(?<name>.+)\z/
      private_constant :Scratch, :STUB_TARGET

      # What the plugins registered, as `plugin.host`.
      class Host
        def initialize(&request) = @request = request

        %w[plugins commands tools actions reload].each { |name| define_method(name) { @request.call(name) } }
      end

      def initialize(paths, config, fail_on_crash)
        paths = paths.map { |path| Scratch.expand_path(path) }
        @process = KwardHost::Testing::HostProcess.instance
        @scratch = Scratch.new(@process.request(object_id, "places"))
        @unstubs = []
        request("load", paths, config, fail_on_crash)
      rescue StandardError
        close
        raise
      end

      # The payload is no keyword list, so that `emit("x", command: "ls")` reads as one would expect.
      def emit(name, payload = {}, context = {}) = request("call", "emit", [name, payload], context)

      def check_tool(name, args = {}, options = {}) = request("call", "check_tool", [name, args], options)

      def after_tool(name, args = {}, result = "", options = {})
        return after_tool(name, args, "", result) if result.is_a?(Hash) # after_tool(name, args, error: "...")

        request("call", "after_tool", [name, args, result], options)
      end

      def call_tool(name, args = {}) = request("call", "call_tool", [name, args], {})

      # With a block, the command may request a model turn, and the block gets its instructions.
      def run_command(name, args = "", &on_turn)
        result, turn = request("run_command", name, args, !on_turn.nil?)
        on_turn.call(turn) if turn
        result
      end

      def run_action(id, args = {}) = request("call", "run_action", [id, args], {})

      def prompt_context = request("call", "prompt_context", [], {})

      def status(width: nil) = request("call", "status", [], { width: })

      def publish(type, payload = {}) = request("call", "publish", [type, payload], {})

      def trust = request("call", "trust", [], {})

      def untrust = request("call", "untrust", [], {})

      # Queues the user's replies to approvals and questions. With none left, the user cancels.
      def answer(*answers) = request("call", "answer", answers, {})

      %w[hooks said requests diagnostics].each { |name| define_method(name) { request("get", name) } }

      %w[id name path messages tool_map].each do |name|
        define_method(name) { request("get", name) }
        define_method("#{name}=") { |value| request("set", name, value) }
      end

      def host = Host.new { |name| request("host", name) }

      def home = Pathname(@scratch.home)

      def workspace = Pathname(@scratch.workspace)

      # A class or other constant of the plugins. As in Kward, those of a plugin's own file are not global.
      def constant(name)
        outermost = name.to_s.split("::").first
        owners = @process.namespaces(object_id).select { |namespace| namespace.const_defined?(outermost, false) }
        raise NameError, "#{owners.size} plugins define #{outermost}. Load one of them alone" if owners.size > 1

        (owners.first || Object).const_get(name.to_s)
      end

      # Replaces "Class.method" or "Class#method" until the stack closes. The block gets the call's arguments.
      def stub(target, value = nil, &block)
        parts = STUB_TARGET.match(target) || raise(ArgumentError, "Write Class.method or Class#method, not #{target}")
        owner = constant(parts[:owner])
        replace(parts[:separator] == "." ? owner.singleton_class : owner, parts[:name].to_sym, block || proc { value })
        nil
      end

      def close
        return if @closed || @scratch.nil?

        begin
          request("close")
        ensure
          @closed = true
          @unstubs.reverse_each(&:call)
          Scratch.leave(@scratch)
        end
      end

      def inspect = "#<#{self.class}>"

      private

      def request(method, *arguments)
        raise HostError, "These plugins have been closed. Call load_plugin in each test." if @closed

        Scratch.enter(@scratch)
        @process.request(object_id, method, *arguments)
      end

      def replace(owner, name, replacement)
        original = owner.instance_method(name) # A misspelt name raises here.
        own = owner.method_defined?(name, false) || owner.private_method_defined?(name, false)
        visibility = %i[private protected].find { owner.public_send(:"#{_1}_method_defined?", name) } || :public
        owner.remove_method(name) if own
        owner.define_method(name) { |*arguments, **options, &block| replacement.call(*arguments, **options, &block) }
        @unstubs << lambda do
          owner.remove_method(name)
          owner.send(visibility, owner.define_method(name, original)) if own
        end
      end
    end
  end
end
