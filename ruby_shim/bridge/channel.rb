# frozen_string_literal: true

require_relative "codec"

module KwardHost
  # Whole frames to and from the host. Any thread may write or call; one thread reads.
  class Channel
    REQUEST = 0
    REPLY = 1
    NOTICE = 2
    GREETING = "\0kward-host shim 1\0"
    UNINTERRUPTED = { Object => :never }.freeze

    attr_reader :codec

    def initialize(input, output)
      @input = input
      @output = output
      @codec = KwardHost.codec
      @writing = Mutex.new
      @waiting = {}
      @header = "".b
      @output.sync = true
      @output.write(GREETING)
    end

    # The next request or notice, or nil once the host is gone. Replies go to the threads that wait for them.
    def read
      while (size = @input.read(4, @header)&.unpack1("N")) && (body = @input.read(size))&.bytesize == size
        message = @codec.decode(body)
        return message unless message[0] == REPLY

        @waiting[message[1]]&.push(message)
      end
    end

    def before_waiting(&block) = @before_waiting = block

    # The result is frozen.
    def request(method, *arguments)
      @before_waiting.call
      inbox = Queue.new
      @waiting[inbox.object_id] = inbox
      write([REQUEST, inbox.object_id, method, Values.plain(arguments, -2)])
      _, _, error, result = inbox.pop
      raise error_class(error["class"]), error["message"] if error

      result
    ensure
      @waiting.delete(inbox.object_id) if inbox
    end

    def notify(method, *arguments) = write([NOTICE, method, Values.plain(arguments)])

    # `error` and `result` are plain already.
    def reply(id, error, result)
      exit!(0) if Thread.current == Thread.main # Only in a plugin's forked child, which must not answer for us.
      write([REPLY, id, error, result])
    end

    private

    def write(message)
      Thread.handle_interrupt(UNINTERRUPTED) do
        @writing.synchronize do
          body = @codec.encode(message)
          @output.write([body.bytesize, body].pack("Na*"))
        end
      end
      nil
    rescue Errno::EPIPE
      nil # The reader is about to find the host gone.
    end

    def error_class(name)
      { "ArgumentError" => ArgumentError, "CancelledError" => Kward::Cancellation::CancelledError }
        .fetch(name, RuntimeError)
    end
  end
end
