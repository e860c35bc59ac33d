# frozen_string_literal: true

require "ipaddr"
require "webrick"

module Kward
  # What `host.http_server` returns: WEBrick on loopback, stopped with its plugin.
  class PluginHTTPServer
    # WEBrick's own servlet for a block answers only some methods.
    Servlet = Class.new(WEBrick::HTTPServlet::ProcHandler) { def service(request, response) = do_GET(request, response) }

    def initialize(logger, host: "127.0.0.1", port: 0, max_body_bytes: 1_048_576, request_timeout: 30, max_clients: 8,
                   &handler)
      raise ArgumentError, "host.http_server listens on loopback only, and #{host} is not" unless loopback?(host)

      @config = { BindAddress: host, Port: port, RequestTimeout: request_timeout, MaxClients: max_clients,
                  AccessLog: [], Logger: WEBrick::Log.new(File::NULL) }
      @logger = logger
      @max_body_bytes = max_body_bytes
      @handler = handler
      @server = @thread = nil
    end

    def port = (@server&.config || @config)[:Port]

    def start
      return self if @thread&.alive?

      running = Queue.new
      @server = WEBrick::HTTPServer.new(**@config, StartCallback: -> { running.close })
      @server.mount("/", Servlet.new(method(:answer)))
      @thread = Thread.new { @server.start }
      running.pop
      self
    end

    def wait = tap { @thread&.join }

    def stop = tap { @server&.shutdown }

    private

    def loopback?(host)
      host == "localhost" || IPAddr.new(host).loopback?
    rescue IPAddr::Error
      false
    end

    def answer(request, response)
      body = read_body(request)
      request.define_singleton_method(:body) { |&block| block ? body&.then(&block) : body }
      @handler.call(request, response)
    rescue WEBrick::HTTPStatus::Status
      raise
    rescue StandardError => e
      @logger.error(e)
      raise WEBrick::HTTPStatus::InternalServerError, "The plugin failed."
    end

    def read_body(request)
      return unless request["content-length"] || request["transfer-encoding"]

      body = "".b
      request.body { |chunk| raise WEBrick::HTTPStatus::RequestEntityTooLarge if (body << chunk).bytesize > @max_body_bytes }
      body unless body.empty?
    end
  end
end
