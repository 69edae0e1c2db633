package lua51

// A sorter is a quicksort on the median of three. That is also what Lua 5.1,
// Lua 5.4 and LuaJIT use, so items that tie end up in the same order as there.
// It reads the table afresh each time, since the order function may change it.
type sorter struct {
	*Thread
	list  *Table
	order Value // or nil for <
}

func tableSort(t *Thread) int {
	s := sorter{Thread: t, list: t.CheckTable(1)}
	if !t.lacks(2) {
		s.order = t.checkFunction(2)
	}
	s.sort(1, s.list.Len())
	return 0
}

func (s *sorter) at(i int) Value { return s.list.GetInt(i) }

func (s *sorter) before(x, y Value) bool {
	s.vm.step()
	if s.order.Truth() {
		return s.call(s.order, x, y).Truth()
	}
	return s.less(x, y, false)
}

func (s *sorter) swap(i, j int) {
	x, y := s.at(i), s.at(j)
	s.list.SetInt(&s.vm.heap, i, y)
	s.list.SetInt(&s.vm.heap, j, x)
}

// arrange orders two items, and reports whether they were out of order.
func (s *sorter) arrange(i, j int) bool {
	reversed := s.before(s.at(j), s.at(i))
	if reversed {
		s.swap(i, j)
	}
	return reversed
}

// sort sorts the items from first to last. It recurses into the smaller side.
func (s *sorter) sort(first, last int) {
	for first < last {
		s.arrange(first, last)
		middle := (first + last) / 2
		if middle > first && !s.arrange(first, middle) {
			s.arrange(middle, last)
		}
		if last-first <= 2 {
			return
		}
		if pivot := s.partition(first, middle, last); pivot-first < last-pivot {
			s.sort(first, pivot-1)
			first = pivot + 1
		} else {
			s.sort(pivot+1, last)
			last = pivot - 1
		}
	}
}

// partition splits the items around the middle one, and returns its new place.
// The first and last items stop the scans, unless the order contradicts itself.
func (s *sorter) partition(first, middle, last int) int {
	pivot := s.at(middle)
	s.swap(middle, last-1)
	for up, down := first+1, last-2; ; up, down = up+1, down-1 {
		for ; s.before(s.at(up), pivot); up++ {
			s.checkOrder(up <= last)
		}
		for ; s.before(pivot, s.at(down)); down-- {
			s.checkOrder(down >= first)
		}
		if down < up {
			s.swap(last-1, up)
			return up
		}
		s.swap(up, down)
	}
}

func (s *sorter) checkOrder(inRange bool) {
	if !inRange {
		s.errorf("invalid order function for sorting")
	}
}
