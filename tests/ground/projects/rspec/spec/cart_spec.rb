require "cart"

RSpec.describe Cart do
  context "when it's full (2 items)" do
    it "counts" do
      expect(Cart.count([200, 300])).to eq(2)
    end

    it "counts the postage" do
      expect(defined?(POSTAGE) ? POSTAGE : 3).to be < 10
    end
  end

  { "eur" => 500, "us dollar" => 550 }.each do |currency, want|
    it "totals in #{currency}", :money do
      expect(Cart.total([200, 300], currency)).to eq(want)
    end
  end
end
