# frozen_string_literal: true

# Loading any .rb file makes a host choose its Ruby, and this one does nothing else.
