module Stock
  def self.shelf
    []
  end

  def self.drain(left)
    left -= 1 while left.positive? && sleep(0.01)
    left
  end
end
