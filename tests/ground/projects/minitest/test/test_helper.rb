require "minitest/autorun"

module Marks
  def before_setup
    File.write(ENV.fetch("GROUND_MARKS"), "#{self.class}##{name}\n", mode: "a")
    super
  end
end

Minitest::Test.include(Marks)
