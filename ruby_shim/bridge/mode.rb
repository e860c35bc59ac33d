# frozen_string_literal: true

module KwardHost
  # Runs a startup option. In Kward that is the whole program, so it has the standard streams and the exit status.
  module Mode
    module_function

    # The socket at `address` sends the host's input and output. Returns the exit status.
    def run(handler, address)
      take_streams(address) if address
      handler.block.arity.zero? ? handler.block.call : handler.block.call(handler.host)
      0
    rescue SystemExit => e
      e.status
    end

    def take_streams(address)
      UNIXSocket.open(address) do |socket|
        $stdin.reopen(socket.recv_io(IO, "r"))
        $stdout.reopen(socket.recv_io(IO, "w"))
        $stdout.sync = true
      end
    end
  end
end
