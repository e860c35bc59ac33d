# frozen_string_literal: true

module KwardHost
  # A decision's metadata on its way to the host. Kward takes any object there, so none may spoil the decision.
  module Metadata
    UNSENDABLE = Float::NAN # The host leaves out what JSON cannot hold, and says so.

    module_function

    def sendable(metadata)
      return (metadata ? UNSENDABLE : nil) unless metadata.is_a?(Hash)

      metadata.to_h { |key, value| [plain(key, "an unnamed key").to_s, plain(value, UNSENDABLE)] }
    end

    def plain(value, otherwise)
      Values.plain(value, 1)
    rescue StandardError, SystemStackError
      otherwise
    end
  end
end
