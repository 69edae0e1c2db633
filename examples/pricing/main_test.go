package main

func Example() {
	main()
	// Output: 1150 cents
}
