package stock

import "time"

var shelves = []int{4, 0, 9}

func Total(shelf int) int {
	return shelves[shelf]
}

func WaitForDelivery() {
	time.Sleep(0 * time.Second)
}
