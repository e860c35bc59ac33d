# frozen_string_literal: true

Kward.plugin { |plugin| plugin.hook("turn_start", id: "required") { :deny } }
