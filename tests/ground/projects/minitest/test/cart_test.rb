require "test_helper"
require "cart"

class CartTest < Minitest::Test
  def test_count
    assert_equal 2, Cart.count([200, 300])
  end

  def test_count_again
    assert_equal 0, Cart.total([])
  end
end

describe "A cart" do
  describe "when it's full" do
    it "totals in $ (US)" do
      _(Cart.total([200, 300], "us dollar")).must_equal 550
    end
  end
end
