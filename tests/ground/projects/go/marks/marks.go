// Package marks records which tests ran.
package marks

import "os"

func Mark(name string) {
	file, err := os.OpenFile(os.Getenv("GROUND_MARKS"), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		panic(err)
	}
	defer file.Close()
	file.WriteString(name + "\n")
}
