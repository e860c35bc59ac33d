# frozen_string_literal: true

# Kward has loaded these, some by way of others, and plugins lean on that. Those that add methods to core classes cannot wait.
require "json"
require "set"
require "shellwords"
require "time"
autoload :Base64, "base64"
autoload :CGI, "cgi"
autoload :Digest, "digest"
autoload :ERB, "erb"
autoload :Etc, "etc"
autoload :FileUtils, "fileutils"
autoload :IPAddr, "ipaddr"
autoload :Logger, "logger"
autoload :Net, "net/http"
autoload :Nokogiri, "nokogiri"
autoload :Open3, "open3"
autoload :OpenSSL, "openssl"
autoload :Pathname, "pathname"
autoload :PTY, "pty"
autoload :Psych, "yaml"
autoload :SecureRandom, "securerandom"
autoload :Socket, "socket"
autoload :StringIO, "stringio"
autoload :TCPServer, "socket"
autoload :TCPSocket, "socket"
autoload :Tempfile, "tempfile"
autoload :Timeout, "timeout"
autoload :UNIXSocket, "socket"
autoload :URI, "uri"
autoload :WEBrick, "webrick"
autoload :YAML, "yaml"
autoload :Zlib, "zlib"

# The methods that those libraries add, for a plugin that calls one before it names the library.
module Kernel
  private def URI(...) = require_and_call("uri", :URI, ...)
  private def Pathname(...) = require_and_call("pathname", :Pathname, ...) unless respond_to?(:Pathname, true)
  def to_yaml(...) = require_and_call("yaml", :to_yaml, ...)

  private def require_and_call(library, name, *arguments)
    Kernel.remove_method(name) if Kernel.instance_method(name).source_location&.first == __FILE__
    require library
    __send__(name, *arguments)
  end
end

$LOAD_PATH.unshift(__dir__) # So that `require "kward"` finds this, and not an installed Kward.

require_relative "../bridge/libraries"
require_relative "kward/cancellation"
require_relative "kward/context"
require_relative "kward/hooks"
require_relative "kward/plugin"
require_relative "kward/plugin_host"

# What Kward's plugins see of Kward.
module Kward
  VERSION = "0.85.0" # The release of Kward that this follows.

  autoload :ConfigFiles, File.join(__dir__, "kward/config_files")
  autoload :DeepCopy, File.join(__dir__, "kward/deep_copy")
  autoload :Events, File.join(__dir__, "kward/events")
  autoload :MessageAccess, File.join(__dir__, "kward/message_access")
  autoload :PluginChatCapabilities, File.join(__dir__, "kward/tab_host")
  autoload :PluginCodexResponses, File.join(__dir__, "kward/plugin_codex_responses")
  autoload :PluginHTTPServer, File.join(__dir__, "kward/plugin_http_server")
  autoload :PluginRegistry, File.join(__dir__, "kward/plugin_registry")
  autoload :PluginScopedStore, File.join(__dir__, "kward/plugin_scoped_store")
  autoload :PluginTabHost, File.join(__dir__, "kward/tab_host")
  autoload :PluginTurnRequest, File.join(__dir__, "kward/plugin_turn_request")
  autoload :PrivateFile, File.join(__dir__, "kward/private_file")
  autoload :Steering, File.join(__dir__, "kward/steering")
  autoload :ToolCall, File.join(__dir__, "kward/tool_call")
  autoload :Transport, File.join(__dir__, "kward/transport")

  class << self
    attr_accessor :loader

    def plugin(id: nil, version: nil, api: nil, &block)
      raise ArgumentError, "Kward.plugin requires a block" unless block

      plugin = loader.plugin([id, version, api])
      block.arity == 1 ? block.call(plugin) : plugin.instance_eval(&block)
    end

    def internal(name) = "#{name} is not in Kward's plugin API. If it is a Kward internal, kward-host lacks it"
  end

  # Explains a name that we lack, in the module that it extends.
  module Internals
    def const_missing(constant) = raise(NameError.new(Kward.internal("#{name}::#{constant}"), constant))

    def method_missing(method, *) = raise(NoMethodError.new(Kward.internal("#{name}.#{method}"), method))

    def respond_to_missing?(*) = false
  end

  extend Internals
  Hooks.extend(Internals)
end
