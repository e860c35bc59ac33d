# frozen_string_literal: true

require "ipaddr"
require "webrick"

module Kward
  # What `host.http_server` returns: WEBrick on loopback, stopped with its plugin.
  class PluginHTTPServer
    # WEBrick's own servlet for a block answers only some methods.
    Servlet = Class.new(WEBrick::HTTPServlet::ProcHandler) { def service(request, response) = do_GET(request, response) }

    DEFAULT_MAX_BODY_BYTES = 1_048_576
    DEFAULT_REQUEST_TIMEOUT = 30
    STOP_SECONDS = 2

    attr_reader :host, :requested_port

    def initialize(logger = nil, host: "127.0.0.1", port: 0, max_body_bytes: DEFAULT_MAX_BODY_BYTES,
                   request_timeout: DEFAULT_REQUEST_TIMEOUT, max_clients: 8, &handler)
      raise ArgumentError, "host.http_server requires a block" unless handler
      raise ArgumentError, "host.http_server listens on loopback only, and #{host} is not" unless loopback?(host)

      raise ArgumentError, "host.http_server port must be from 0 to 65535" unless Integer(port).between?(0, 65_535)

      @host = host
      @requested_port = Integer(port)
      @config = { BindAddress: host, Port: @requested_port, AccessLog: [], Logger: WEBrick::Log.new(File::NULL),
                  RequestTimeout: positive(Float(request_timeout), "request_timeout"),
                  MaxClients: positive(Integer(max_clients), "max_clients") }
      @logger = logger
      @max_body_bytes = positive(Integer(max_body_bytes), "max_body_bytes")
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

    # Once it returns the port is closed, and `start` may open it again.
    def stop
      @server&.shutdown
      @thread&.join(STOP_SECONDS) unless Thread.current[:WEBrickSocket] # The server waits for its own handlers.
      self
    end

    private

    def positive(number, name) = number.positive? ? number : raise(ArgumentError, "host.http_server #{name} must be positive")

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
      @logger&.error(e)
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
