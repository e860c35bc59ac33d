# frozen_string_literal: true

module KwardHost
  # What one storage's values were before JSON, so that symbols come back as in Kward, until the plugin loads again.
  class Originals
    def initialize
      @kept = {}
    end

    def keep(key, value)
      plain = Values.plain(value)
      plain.eql?(value) ? @kept.delete(key) : @kept[key] = [plain, Kward::DeepCopy.dup(value)]
    end

    # `stored` is what the file holds now, which another host may have changed.
    def recall(key, stored)
      plain, original = @kept[key]
      ReportedKeys.of(Kward::DeepCopy.dup(original && plain.eql?(stored) ? original : stored))
    end

    def forget(key, stored) = recall(key, stored).tap { @kept.delete(key) }
  end
end
