package main

func Example() {
	main()
	// Output:
	// a coin left cell 1
	// a coin left cell 3
	// a coin left cell 7
	// a coin left cell 5
	// seeker scores 2
	// walker scores 3
}
