# frozen_string_literal: true

module Kward
  # Writes a file that only the user can read.
  module PrivateFile
    def self.write_json(path, value)
      path = File.expand_path(path)
      FileUtils.mkdir_p(File.dirname(path), mode: 0o700)
      Tempfile.create(".draft", File.dirname(path)) do |draft|
        draft.puts(JSON.pretty_generate(value))
        draft.close
        File.rename(draft.path, path)
      end
    end
  end
end
