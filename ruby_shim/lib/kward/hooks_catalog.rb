# frozen_string_literal: true

module Kward
  module Hooks
    # The events that the host knows.
    module Catalog
      extend Internals

      DEFAULT_FAILURE_POLICY = "warn"
      VALID_FAILURE_POLICIES = %w[allow warn deny ask].freeze
      EventDefinition = Struct.new(:name, :failure_policy, :modifiable_fields, keyword_init: true)
      DEFINITIONS = Kward.loader.channel.request("kward.events").to_h do |name, failure_policy, fields|
        [name, EventDefinition.new(name:, failure_policy:, modifiable_fields: (fields if fields&.any?))]
      end.freeze

      class << self
        def event_names = DEFINITIONS.keys.sort

        def definition(name) = DEFINITIONS[name.to_s]

        def known?(name) = !definition(name).nil?

        def failure_policy(name, stated = nil)
          normalize_failure_policy(stated || definition(name)&.failure_policy || DEFAULT_FAILURE_POLICY)
        end

        def normalize_failure_policy(policy) = Kward.loader.channel.request("kward.policy", policy.to_s)

        def failure_decision(policy, message, metadata: nil)
          Decision.new(decision: normalize_failure_policy(policy), message:, metadata:)
        end

        def filter_modifications(name, changes)
          return changes unless known?(name)

          changes.select { |field, _| Array(definition(name).modifiable_fields).include?(field.to_s) }
        end
      end
    end
  end
end
