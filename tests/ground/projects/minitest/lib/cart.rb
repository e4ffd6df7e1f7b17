module Cart
  RATES = { "eur" => 100, "us dollar" => 110 }.freeze

  def self.total(cents, currency = "eur")
    cents.sum * RATES.fetch(currency) / 100
  end

  def self.count(cents)
    cents.size
  end
end
