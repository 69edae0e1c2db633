package pattern

import "math/bits"

type byteSet [4]uint64

func (s *byteSet) has(b byte) bool { return s[b>>6]>>(b&63)&1 != 0 }

func (s *byteSet) add(first, last byte) {
	for b := int(first); b <= int(last); b++ {
		s[b>>6] |= 1 << (b & 63)
	}
}

func (s *byteSet) union(t byteSet) byteSet {
	return byteSet{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3]}
}

func (s *byteSet) complement() byteSet { return byteSet{^s[0], ^s[1], ^s[2], ^s[3]} }

// only returns the member of a set that has exactly one.
func (s *byteSet) only() (member byte, ok bool) {
	count := 0
	for i, word := range s {
		if word != 0 {
			count += bits.OnesCount64(word)
			member = byte(i<<6 + bits.TrailingZeros64(word))
		}
	}
	return member, count == 1
}

// ranges returns the set given by pairs of a first and a last byte.
func ranges(pairs string) (s byteSet) {
	for i := 0; i < len(pairs); i += 2 {
		s.add(pairs[i], pairs[i+1])
	}
	return s
}

var (
	anyByte = ranges("\x00\xff")
	digits  = ranges("09")

	// classes are those of the C locale.
	classes = map[byte]byteSet{
		'a': ranges("AZaz"),
		'c': ranges("\x00\x1f\x7f\x7f"),
		'd': digits,
		'l': ranges("az"),
		'p': ranges("!/:@[`{~"),
		's': ranges("\t\r  "),
		'u': ranges("AZ"),
		'w': ranges("09AZaz"),
		'x': ranges("09AFaf"),
		'z': ranges("\x00\x00"),
	}
)

// class returns what "%" followed by b matches.
func class(b byte) byteSet {
	set, ok := classes[b|0x20]
	if !ok {
		set.add(b, b)
	} else if b < 'a' {
		return set.complement()
	}
	return set
}
