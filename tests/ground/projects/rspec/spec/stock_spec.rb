require "stock"
require "support/empty"

RSpec.describe Stock do
  describe "shelf" do
    subject { Stock.shelf }

    it_behaves_like "an empty place"
  end

  it "drains" do
    expect(Stock.drain(2)).to eq(0)
  end
end
