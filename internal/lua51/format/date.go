package format

import (
	"fmt"
	"time"
)

// layouts holds the conversions that package time can write.
var layouts = map[byte]string{
	'a': "Mon", 'A': "Monday", 'b': "Jan", 'B': "January", 'h': "Jan", 'd': "02", 'e': "_2",
	'D': "01/02/06", 'x': "01/02/06", 'H': "15", 'I': "03", 'j': "002", 'm': "01", 'M': "04",
	'p': "PM", 'P': "pm", 'r': "03:04:05 PM", 'R': "15:04", 'S': "05", 'T': "15:04:05", 'X': "15:04:05",
	'y': "06", 'z': "-0700", 'Z': "MST", 'n': "\n", 't': "\t", '%': "%",
}

// AppendDate appends what strftime writes for "%" followed by verb.
func AppendDate(dst []byte, verb byte, t time.Time) []byte {
	if layout, ok := layouts[verb]; ok {
		return t.AppendFormat(dst, layout)
	}
	isoYear, isoWeek := t.ISOWeek()
	sinceSunday := int(t.Weekday())
	sinceMonday := (sinceSunday + 6) % 7
	switch verb {
	case 'c':
		return fmt.Appendf(dst, "%s %d", t.Format("Mon Jan _2 15:04:05"), t.Year())
	case 'C':
		return fmt.Appendf(dst, "%02d", t.Year()/100)
	case 'F':
		return fmt.Appendf(dst, "%d-%s", t.Year(), t.Format("01-02"))
	case 'g':
		return fmt.Appendf(dst, "%02d", isoYear%100)
	case 'G':
		return fmt.Append(dst, isoYear)
	case 'k':
		return fmt.Appendf(dst, "%2d", t.Hour())
	case 'l':
		return fmt.Appendf(dst, "%2s", t.Format("3"))
	case 's':
		return fmt.Append(dst, t.Unix())
	case 'u':
		return fmt.Append(dst, sinceMonday+1)
	case 'U':
		return fmt.Appendf(dst, "%02d", (t.YearDay()+6-sinceSunday)/7)
	case 'V':
		return fmt.Appendf(dst, "%02d", isoWeek)
	case 'w':
		return fmt.Append(dst, sinceSunday)
	case 'W':
		return fmt.Appendf(dst, "%02d", (t.YearDay()+6-sinceMonday)/7)
	case 'Y':
		return fmt.Append(dst, t.Year())
	}
	return append(dst, '%', verb)
}
