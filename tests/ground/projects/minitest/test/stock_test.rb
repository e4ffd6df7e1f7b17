require "test_helper"
require "stock"

module Store
  class CartTest < Minitest::Test
    def test_count
      assert_equal 0, Stock.shelf.size
    end

    def test_drain
      assert_equal 0, Stock.drain(2)
    end
  end
end
