// Pricing is the smallest woven program: one Go declaration, and one script.
package main

import (
	"context"
	"fmt"
	"log"
)

type Order struct {
	Cents int `lua:"cents"`
}

type Quote struct {
	Cents int `lua:"cents"`
}

//lua:invoke pricing discount
func Discount(ctx context.Context, o Order) (Quote, error)

func main() {
	quote, err := Discount(context.Background(), Order{Cents: 1250})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(quote.Cents, "cents")
}
