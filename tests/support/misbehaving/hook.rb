# A guard that goes wrong in the way that the command names.
def recurse = recurse

WAYS = {
  "raise" => -> { raise "broke" },
  "exit" => -> { exit },
  "abort" => -> { abort "gave up" },
  "interrupt" => -> { raise Interrupt },
  "throw" => -> { throw :away },
  "recurse" => -> { recurse },
  "eval" => -> { eval("def (") },
  "end-thread" => -> { Thread.exit },
  "bad-message" => -> { raise Class.new(StandardError) { def message = raise("worse") } },
  "basic-object" => -> { BasicObject.new },
  "sleep" => -> { sleep },
  "spin" => -> { loop { nil } },
  "swallow" => lambda do
    sleep
  rescue Exception
    retry
  end,
  "exit!" => -> { warn("last words") || exit!(7) },
  "kill" => -> { Process.kill(:KILL, Process.pid) && sleep },
  "stop" => -> { Process.kill(:STOP, Process.pid) && sleep },
  "mask" => -> { Thread.handle_interrupt(Object => :never) { loop { nil } } },
  "exec" => -> { exec("sleep", "600") },
  "fork-and-die" => -> { fork { sleep } && exit!(7) },
  "garble" => lambda do
    channel = Kward.loader.channel.instance_variable_get(:@output)
    channel.write("\xFF".b * 64) && sleep
  end
}.freeze

Kward.plugin do |plugin|
  calls = 0
  plugin.hook("shell_command_before", id: "bad") do |event, ctx|
    calls += 1
    WAYS.key?(event[:command]) ? WAYS[event[:command]].call : ctx.warn("call #{calls}")
  end
end
