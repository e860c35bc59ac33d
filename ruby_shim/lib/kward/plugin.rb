# frozen_string_literal: true

module Kward
  # The object that a `Kward.plugin` block is given. The host checks what is declared, and raises here.
  class Plugin
    def initialize(loader, number, path, host)
      # A block with no parameter runs on this object, and its own instance variables must not meet ours.
      @kward_host_origin = [loader, number, path]
      define_singleton_method(:host) { host }
    end

    def hook(event, id: nil, description: "", order: 100, match: nil, failure_policy: nil, recheck: false,
             timeout_seconds: nil, &block)
      declare("hook", block, event:, id: id&.to_s, description:, order:, match:, failure_policy:, recheck:,
                             timeout_seconds:)
    end

    def command(name, description: "", argument_hint: "", schema: nil, positionals: [], &block)
      declare("command", block, name:, description:, argument_hint:, schema:, positionals:)
    end

    def action(name, description:, schema: {}, &block) = declare("action", block, name:, description:, schema:)

    def tool(name, description:, schema: {}, &block) = declare("tool", block, name:, description:, schema:)

    def status(name, order: 100, priority: :normal, &block) = declare("status", block, name:, order:, priority:)

    def footer(&block) = declare("footer", block)

    def prompt_context(&block) = declare("prompt_context", block)

    def on_transcript_event(&block) = declare("on_transcript_event", block)

    def on_start(&block) = declare("on_start", block)

    def on_reload(&block) = declare("on_reload", block)

    def on_shutdown(&block) = declare("on_shutdown", block)

    def interactive_command(name, rows:, fps: 30, description: "", argument_hint: "", &block)
      declare("interactive_command", block, name:, rows:, fps:, description:, argument_hint:)
    end

    def tab_type(name, id:, title: nil, singleton: nil, rpc: false, transport: false, local: true,
                 transcript_events: false, api: nil, capabilities: nil, &block)
      declare("tab_type", block, name:, id:, title:, singleton:, rpc:, transport:, local:, transcript_events:, api:,
                                 capabilities:)
    end

    def transport(name, id:, capabilities: nil, execution_profile: nil, &block)
      unless execution_profile.nil? || execution_profile.is_a?(Transport::ExecutionProfile)
        raise ArgumentError, "Plugin transport execution_profile must be a Transport::ExecutionProfile"
      end

      capabilities = capabilities.to_h if capabilities.is_a?(Transport::Capabilities)
      declare("transport", block, name:, id:, capabilities:, execution_profile: execution_profile&.to_h)
    end

    def startup_option(name, description: "", &block) = declare("startup_option", block, name:, description:)

    def inspect = "#<#{self.class}>"

    private

    def declare(kind, block, **fields)
      label = ["Plugin", kind, fields[:event] || (kind == "command" ? "/#{fields[:name]}" : fields[:name])]
      raise ArgumentError, "#{label.compact.join(" ")} requires a handler. Give it a block" unless block

      loader, number, path = @kward_host_origin
      loader.declare(number, KwardHost::Loader::Handler.new(kind, block, path, host, fields[:name]), fields)
    end
  end
end
