# frozen_string_literal: true

module Kward
  # Notices a decision that a hook makes with `ctx` and then does not return, which would allow in silence.
  module DecisionTracking
    attr_reader :last_decision

    %i[deny ask modify warn].each do |word|
      define_method(word) do |*arguments, **options|
        @last_decision = caller_locations(1, 1).first
        super(*arguments, **options)
      end
    end

    # `answer` is what the hook gave, as it goes to the host.
    def check_returned(answer)
      place = @last_decision
      @last_decision = nil
      kind, value = answer
      value = value.first if kind == "hash"
      return unless answer.nil? || (%w[decision hash].include?(kind) && allowing?(value))

      @channel.notify("slip.dropped_decision", place.path, place.lineno)
    end

    private

    def allowing?(value) = value.is_a?(Hash) && value.fetch("decision", "allow") == "allow"
  end
end
