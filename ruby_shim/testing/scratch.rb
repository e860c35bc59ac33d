# frozen_string_literal: true

module KwardHost
  module Testing
    # A stack's home and working folder. They are the process's own until the stack closes, or another is called.
    class Scratch
      @open = []

      class << self
        # The test's own view of a path, wherever an open stack has moved the process.
        def expand_path(path)
          return File.expand_path(path) if @open.empty?

          File.expand_path(File.path(path).sub(%r{\A~(?=/|\z)}) { @users_variables["HOME"] }, @users_folder)
        end

        def enter(scratch)
          if @open.empty?
            @users_folder = Dir.pwd
            @users_variables = scratch.variables.to_h { |name| [name, ENV.fetch(name, nil)] }
          end
          @open = [*(@open - [scratch]), scratch]
          move(scratch.workspace, scratch.variables.to_h { [_1, nil] }.merge("HOME" => scratch.home))
        end

        def leave(scratch)
          @open.delete(scratch)
          @open.empty? ? move(@users_folder, @users_variables) : enter(@open.last)
        end

        private

        def move(folder, variables)
          Dir.chdir(folder)
          variables.each { |name, value| ENV[name] = value }
        end
      end

      attr_reader :home, :workspace, :variables

      def initialize(places)
        @home, @workspace, @variables = places.values_at("home", "workspace", "variables")
      end
    end
  end
end
