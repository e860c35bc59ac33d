# frozen_string_literal: true

# Serves OpenAI's chat completions from the host's model, plain or streamed.
class OpenAIRoute
  def initialize(responses)
    @responses = responses
  end

  def call(request, response)
    asked = JSON.parse(request.body)
    asked["stream"] ? stream(asked, response) : complete(asked, response)
  rescue Kward::PluginCodexResponses::AuthenticationError => e
    reply(response, 503, error: { message: e.message })
  rescue Kward::PluginCodexResponses::RequestError => e
    reply(response, e.status, error: { message: e.message })
  rescue ArgumentError => e
    reply(response, 422, error: { message: e.message })
  end

  private

  def ask(asked, &block)
    system, input = asked["messages"].partition { |message| message["role"] == "system" }
    schema = asked.dig("response_format", "json_schema")
    text = schema && { format: schema.merge(type: "json_schema") }
    @responses.stream(model: asked["model"], input:, instructions: system.dig(0, "content"), text:,
                      max_output_tokens: asked["max_tokens"], &block)
  end

  def complete(asked, response)
    events = []
    ask(asked) { |event| events << event }
    message = { role: "assistant", content: events.filter_map { |event| event["delta"] }.join }
    done = events.last["response"]
    reply(response, 200, id: done["id"], choices: [{ index: 0, message: }], usage: done["usage"].slice("total_tokens"))
  end

  def stream(asked, response)
    response["content-type"] = "text/event-stream"
    response.chunked = true
    response.body = proc do |out|
      ask(asked) do |event|
        chunk = JSON.generate(choices: [{ index: 0, delta: { content: event["delta"] } }])
        out.write("data: #{event["delta"] ? chunk : "[DONE]"}\n\n")
      end
    end
  end

  def reply(response, status, **body)
    response.status = status
    response["content-type"] = "application/json"
    response.body = JSON.generate(body)
  end
end

Kward.plugin(id: "com.example.route", version: "1", api: 1) do |plugin|
  plugin.command("listen") do
    route = OpenAIRoute.new(plugin.host.codex_responses)
    plugin.host.http_server { |request, response| route.call(request, response) }.start.port
  end
end
