package stock

import (
	"testing"

	"example.com/shop/marks"
)

func TestEmpty(t *testing.T) {
	marks.Mark("stock empty")
	if got := Total(1); got != 0 {
		t.Errorf("got %d, want 0", got)
	}
}

func TestTotal(t *testing.T) {
	marks.Mark("stock total")
	if got := Total(2); got != 9 {
		t.Errorf("got %d, want 9", got)
	}
}

func TestDelivery(t *testing.T) {
	marks.Mark("stock delivery")
	WaitForDelivery()
}
