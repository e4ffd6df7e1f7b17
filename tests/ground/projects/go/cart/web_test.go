//go:build web

package cart

import (
	"testing"

	"example.com/shop/marks"
)

func TestWebOrder(t *testing.T) {
	marks.Mark("cart web order")
	if got := Total("tea", 3); got != 330 {
		t.Fatalf("got %d, want 330", got)
	}
}
