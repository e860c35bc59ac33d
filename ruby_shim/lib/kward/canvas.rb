# frozen_string_literal: true

module Kward
  # The `ui` of an interactive command. The cells stay here, and the host gets whole frames.
  class Canvas
    BLANK = [" ", [].freeze].freeze

    attr_reader :width, :height, :fps

    def initialize(width, height, fps)
      @width = width
      @height = height
      @fps = fps
      @keys = []
      @exited = false
      @frame = @on_tick = nil
      @shown = false
      @dirty = true
      clear_frame
    end

    def put(row, column, char, *styles)
      row = row.to_i
      column = column.to_i
      return unless row >= 0 && row < height && column >= 0 && column < width

      @cells[row][column] = [char.to_s[0] || " ", styles]
      nil
    end

    def clear_frame
      @cells = Array.new(height) { Array.new(width, BLANK) }
      nil
    end

    def render
      @dirty = true
      @frame = @cells.map { |row| runs_of(row) }
      nil
    end

    def poll_key = @keys.shift

    def push_key(key) = @keys << key

    def exit = @exited = true
    alias force_exit exit

    def cells
      @dirty = false
      @cells.map { |row| row.map { |char, styles| { char:, colors: styles.flatten } } }
    end

    def dirty? = @dirty

    def tickable? = !@on_tick.nil?

    def invoke_tick = (:exit if tick_value == :exit)

    def exited? = @exited

    def on_tick(&block) = @on_tick = block

    # For the shim: take the keys, run the tick, and hand over what it published.
    def tick(keys)
      @keys.concat(keys.map { |key| key.match?(/\A[a-z][a-z0-9_]+\z/) ? key.to_sym : key })
      exit if !exited? && invoke_tick
      render unless @shown || @frame # Kward shows the first frame unasked.
      @shown = true
      @dirty = false
      { "frame" => @frame, "exit" => exited? }.tap { @frame = nil }
    end

    def inspect = "#<#{self.class} #{width}x#{height}>"

    private

    # Kward's manual writes `return :exit` in the block, where there is no method to return from.
    def tick_value
      @on_tick&.call(self)
    rescue LocalJumpError => e
      e.reason == :return ? e.exit_value : raise
    end

    # Neighbours with the same styles, as one text each.
    def runs_of(row)
      runs = []
      row.each do |char, styles|
        char = KwardHost::Values.text(char) unless char.ascii_only? || (char.encoding == Encoding::UTF_8 && char.valid_encoding?)
        runs.last&.last == styles ? runs.last.first << char : runs << [+"" << char, styles]
      end
      runs.each { |run| run[1] = run[1].flatten.map(&:to_s) }
    end
  end
end
