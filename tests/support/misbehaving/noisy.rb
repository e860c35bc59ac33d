# Uses every standard stream, at load and in a hook, by itself and through children.
puts "loading"
Kward.plugin do |plugin|
  plugin.hook("shell_command_before") do |_event, ctx|
    STDOUT.syswrite("\xC1".b)
    IO.for_fd(1, autoclose: false).syswrite("raw")
    $stderr.write("x" * 5_000_000)
    system("echo child; cat")
    Process.wait((fork || exit))
    ctx.deny("read #{$stdin.read.inspect}")
  end
end
