# frozen_string_literal: true

module KwardHost
  # What plugins' helper files have defined. As in Kward, all plugins share it, so a later one can replace it unawares.
  class Definitions
    Definition = Struct.new(:file, :meaning, :plugin)

    def initialize
      @owners = Set[Object].compare_by_identity
      @built_in_globals = global_variables
      @known = {}
      TracePoint.trace(:class) { @owners << _1.self if own?(_1.path) && named?(_1.self) }
    end

    # Runs one plugin's load. Returns a sentence for each clash, with the plugin that now has what it did not define.
    def clashes_while(plugin)
      folders = own_folders
      yield
      [*replaced_by(plugin), *shadowed(own_folders - folders, folders).map { [_1, plugin] }]
    end

    private

    def replaced_by(plugin)
      before = @known
      @known = current.to_h do |name, file, meaning|
        old = before[name]
        [name, Definition.new(file, meaning, old && (file.nil? || old.file == file) ? old.plugin : plugin)]
      end
      before.filter_map do |name, old|
        new = @known[name]
        next unless new && (new.file.nil? || new.file != old.file) && !old.meaning.nil? && new.meaning != old.meaning

        ["#{new.file || plugin} replaces #{name}, which #{old.file || old.plugin} has defined", old.plugin]
      end
    end

    def current
      globals = (global_variables - @built_in_globals).grep(/\A\$[a-z]\w*\z/i).map { [_1.to_s, nil, global(_1)] }
      globals + @owners.flat_map do |owner|
        constants_of(owner) + methods_of(owner, owner, "#") + methods_of(owner.singleton_class, owner, ".")
      end
    end

    def global(name) = TOPLEVEL_BINDING.eval(name.to_s)

    def constants_of(owner)
      with_included(owner).flat_map { _1.constants(false) }.uniq.filter_map do |name|
        file, = owner.const_source_location(name) unless owner.autoload?(name)
        [owner == Object ? name.to_s : "#{owner}::#{name}", file, owner.const_get(name)] if own?(file)
      end
    end

    # Two plugins may each have a copy of one file. Its methods are the same if the data that they keep is too.
    def methods_of(holder, owner, separator)
      names = with_included(holder).flat_map { _1.instance_methods(false) + _1.private_instance_methods(false) }
      names.uniq.filter_map do |name|
        file, = holder.instance_method(name).source_location
        next unless own?(file)

        data = owner.instance_variables.map { owner.instance_variable_get(_1) }
        ["#{owner}#{separator}#{name}", file, [source_of(file), data]]
      end
    end

    # What a helper includes at its top level is everybody's too.
    def with_included(owner) = owner == Object ? owner.ancestors.select { @owners.include?(_1) } : [owner]

    def source_of(file) = (@sources ||= {})[file] ||= File.file?(file) && File.binread(file)

    # `require "rules"` loads nothing if another plugin's folder on the load path had a file of that name.
    def shadowed(new_folders, old_folders)
      old_folders.product(new_folders).flat_map do |old, new|
        $LOADED_FEATURES.select { _1.start_with?(old) }.filter_map do |loaded|
          own = new + loaded.delete_prefix(old)
          next if !File.file?(own) || $LOADED_FEATURES.include?(own) || source_of(own) == source_of(loaded)

          "#{loaded} is loaded in place of #{own}, since `require` takes them for one file"
        end
      end
    end

    def own_folders
      folders = $LOAD_PATH.select { own?("#{File.expand_path(_1)}/") && File.directory?(_1) }
      folders.map { File.join(File.realpath(_1), "") }
    end

    def own?(file) = file.is_a?(String) && file.start_with?("/") && !file.start_with?(Loader::LIBRARIES)

    # What a plugin's own file defines is inside a module without a name, and is no other plugin's.
    def named?(owner) = Module.instance_method(:name).bind_call(owner)&.match?(/\A[A-Z]/)
  end
end
