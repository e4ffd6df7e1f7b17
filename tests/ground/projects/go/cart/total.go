package cart

var prices = map[string]int{"tea": 110, "tea + cup": 350, "tea + cup (gift)": 400}

func Total(item string, count int) int {
	return prices[item] * count
}
