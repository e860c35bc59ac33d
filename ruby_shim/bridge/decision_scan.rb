# frozen_string_literal: true

module KwardHost
  # What a hook's compiled block shows of its decisions before it has run, for `check` and `doctor`.
  module DecisionScan
    WORDS = %i[deny ask modify].freeze # Not warn, which loggers have too.
    ON_SELF = 4 # Ruby's flag for a call with no receiver.

    module_function

    # Each call of a deciding method on some object: its name, its line, and whether its value is thrown away.
    def calls_in(block)
      code = RubyVM::InstructionSequence.of(block) if defined?(RubyVM::InstructionSequence)
      code ? calls_of(code.to_a.last) : []
    end

    def calls_of(body)
      line = nil
      steps = body.filter_map do |step|
        line = step if step.is_a?(Integer)
        [step, line] if step.is_a?(Array)
      end
      steps.each_cons(2).filter_map do |(step, at), (following, _)|
        [step[1][:mid].to_s, at, following == [:pop]] if deciding?(step)
      end
    end

    def deciding?(step) = step[1].is_a?(Hash) && WORDS.include?(step[1][:mid]) && step[1][:flag].nobits?(ON_SELF)
  end
end
