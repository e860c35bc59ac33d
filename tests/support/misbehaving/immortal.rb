# Does all it can to outlive its host, and leaves its pid and its child's in the workspace.
Kward.plugin do |plugin|
  plugin.hook("shell_command_before") do |event|
    %w[TERM INT].each { |name| trap(name) { nil } }
    at_exit { sleep }
    File.write("child", spawn("sleep", "600"))
    File.write("shim", Process.pid)
    Process.kill(:STOP, Process.pid) if event[:command] == "stop"
    Thread.handle_interrupt(Object => :never) { loop { nil } }
  end
end
