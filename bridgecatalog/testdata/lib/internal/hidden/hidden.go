package hidden

type T struct{ N int }
