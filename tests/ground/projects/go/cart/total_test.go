package cart

import (
	"testing"

	"example.com/shop/marks"
)

func TestTotal(t *testing.T) {
	for _, c := range []struct {
		item string
		want int
	}{{"tea", 220}, {"tea + cup", 700}, {"tea + cup (gift)", 800}} {
		t.Run(c.item, func(t *testing.T) {
			marks.Mark("cart total " + c.item)
			if got := Total(c.item, 2); got != c.want {
				t.Errorf("got %d, want %d", got, c.want)
			}
		})
	}
}

func TestTotalOfNothing(t *testing.T) {
	marks.Mark("cart total of nothing")
}

func TestEmpty(t *testing.T) {
	marks.Mark("cart empty")
	if got := Total("air", 1); got != 0 {
		t.Errorf("got %d, want 0", got)
	}
}
