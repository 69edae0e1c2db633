//go:build cgo && (luaweave_lua54 || luaweave_luajit)

// A pattern has no alternatives, so a match is one pass over its items. Only a
// repeated item leaves a choice, and those wait on a stack, to be tried from the
// latest whenever an item fails.

#include "match.h"

#include <ctype.h>

enum { MAX_CHOICES = 200, FUEL = 20000 };

// A class is an item that matches one byte: the pattern from start to end.
typedef struct {
	const char *start, *end;
} class;

typedef struct {
	class item;
	const char *at;    // where the rest of the pattern was last tried
	const char *least; // how far a greedy item may give back; NULL for a lazy one
	int captures;
	uint32_t open;
} choice;

static inline void burn(lw_matcher *m, ptrdiff_t steps) {
	if ((m->fuel -= steps) > 0) return;
	m->fuel = FUEL;
	lw_poll(lw_vm_of(m->L), m->L);
}

static bool in_escape(unsigned char name, unsigned char c) {
	bool in;
	switch (name | 0x20) {
	case 'a': in = isalpha(c); break;
	case 'c': in = iscntrl(c); break;
	case 'd': in = isdigit(c); break;
	case 'g': in = isgraph(c); break;
	case 'l': in = islower(c); break;
	case 'p': in = ispunct(c); break;
	case 's': in = isspace(c); break;
	case 'u': in = isupper(c); break;
	case 'w': in = isalnum(c); break;
	case 'x': in = isxdigit(c); break;
	case 'z': in = c == 0; break;
	default: return name == c;
	}
	return in == (name >= 'a');
}

static bool in_set(class set, unsigned char c) {
	const unsigned char *p = (const unsigned char *)set.start + 1, *end = (const unsigned char *)set.end - 1;
	bool negated = *p == '^', in = false;
	for (p += negated; p < end && !in;) {
		if (*p == '%') in = in_escape(p[1], c), p += 2;
		else if (p[1] == '-' && p + 2 < end) in = p[0] <= c && c <= p[2], p += 3;
		else in = *p++ == c;
	}
	return in != negated;
}

static inline bool accepts(lw_matcher *m, class item, const char *s) {
	burn(m, item.end - item.start);
	if (s == m->subject_end) return false;
	switch (*item.start) {
	case '.': return true;
	case '%': return in_escape(item.start[1], *s);
	case '[': return in_set(item, *s);
	}
	return *item.start == *s;
}

static inline class parse_class(lw_matcher *m, const char *start) {
	const char *p = start + 1, *end = m->pattern_end;
	if (*start == '%') {
		if (p == end) luaL_error(m->L, "malformed pattern (ends with '%%')");
		p++;
	} else if (*start == '[') {
		const char *first = p += p < end && *p == '^';
		while (p < end && (*p != ']' || p == first)) p += *p == '%' && p + 1 < end ? 2 : 1;
		if (p == end) luaL_error(m->L, "malformed pattern (missing ']')");
		p++;
	}
	return (class){start, p};
}

// Each of these matches one kind of item at *p, and moves *p past it.

static const char *open_capture(lw_matcher *m, const char **p, const char *s) {
	if (m->captures == LW_MAX_CAPTURES) luaL_error(m->L, "too many captures");
	bool position = *p + 1 < m->pattern_end && (*p)[1] == ')';
	m->capture[m->captures].start = s;
	m->capture[m->captures].end = NULL;
	if (!position) m->open |= 1u << m->captures;
	m->captures++;
	*p += 1 + position;
	return s;
}

static const char *close_capture(lw_matcher *m, const char **p, const char *s) {
	if (!m->open) luaL_error(m->L, "invalid pattern capture");
	int innermost = 31 - __builtin_clz(m->open);
	m->capture[innermost].end = s;
	m->open &= ~(1u << innermost);
	*p += 1;
	return s;
}

static const char *balanced(lw_matcher *m, const char **p, const char *s) {
	if (m->pattern_end - *p < 4) luaL_error(m->L, LW_JIT ? "unbalanced pattern" : "malformed pattern (missing arguments to '%%b')");
	char opening = (*p)[2], closing = (*p)[3];
	*p += 4;
	if (s == m->subject_end || *s != opening) return NULL;
	for (size_t depth = 1; ++s < m->subject_end;) {
		burn(m, 1);
		if (*s != closing) depth += *s == opening;
		else if (--depth == 0) return s + 1;
	}
	return NULL;
}

static const char *frontier(lw_matcher *m, const char **p, const char *s) {
	if (m->pattern_end - *p < 3 || (*p)[2] != '[') luaL_error(m->L, "missing '[' after '%%f' in pattern");
	class set = parse_class(m, *p + 2);
	*p = set.end;
	burn(m, set.end - set.start);
	return !in_set(set, s > m->subject ? s[-1] : 0) && in_set(set, s < m->subject_end ? *s : 0) ? s : NULL;
}

static const char *repetition(lw_matcher *m, const char **p, const char *s) {
	int i = (*p)[1] - '1';
	if (i < 0 || i >= m->captures || m->open >> i & 1)
		luaL_error(m->L, LW_JIT ? "invalid capture index" : "invalid capture index %%%d", i + 1);
	*p += 2;
	if (!m->capture[i].end) return NULL;
	ptrdiff_t length = m->capture[i].end - m->capture[i].start;
	burn(m, length);
	return m->subject_end - s >= length && memcmp(m->capture[i].start, s, length) == 0 ? s + length : NULL;
}

typedef struct {
	int count;
	choice stack[MAX_CHOICES];
} choices;

static inline const char *bytes(lw_matcher *m, const char **p, const char *s, choices *open) {
	class item = parse_class(m, *p);
	char suffix = item.end < m->pattern_end ? *item.end : 0;
	bool first = accepts(m, item, s);
	*p = item.end;
	if (suffix != '*' && suffix != '+' && suffix != '-' && suffix != '?') return first ? s + 1 : NULL;
	*p += 1;
	if (!first) return suffix == '+' ? NULL : s;

	const char *least = suffix == '-' ? NULL : s + (suffix == '+');
	if (least) s++;
	if (suffix == '*' || suffix == '+') {
		if (*item.start == '.') s = m->subject_end;
		while (accepts(m, item, s)) s++;
	}
	if (s == least) return s;
	if (open->count == MAX_CHOICES) luaL_error(m->L, "pattern too complex");
	open->stack[open->count++] = (choice){item, s, least, m->captures, m->open};
	return s;
}

// retreat takes the next way of the latest choice that has one left.
static inline const char *retreat(lw_matcher *m, const char **p, choices *open) {
	for (; open->count > 0; open->count--) {
		choice *c = &open->stack[open->count - 1];
		if (c->least ? c->at == c->least : !accepts(m, c->item, c->at)) continue;
		m->captures = c->captures;
		m->open = c->open;
		*p = c->item.end + 1;
		return c->at += c->least ? -1 : 1;
	}
	return NULL;
}

const char *lw_match(lw_matcher *m, const char *s) {
	choices open;
	open.count = m->captures = m->open = 0;
	for (const char *p = m->pattern; p < m->pattern_end;) {
		char escaped = *p == '%' && p + 1 < m->pattern_end ? p[1] : 0;
		if (*p == '(') s = open_capture(m, &p, s);
		else if (*p == ')') s = close_capture(m, &p, s);
		else if (*p == '$' && p + 1 == m->pattern_end) p++, s = s == m->subject_end ? s : NULL;
		else if (escaped == 'b') s = balanced(m, &p, s);
		else if (escaped == 'f') s = frontier(m, &p, s);
		else if (escaped >= '0' && escaped <= '9') s = repetition(m, &p, s);
		else s = bytes(m, &p, s, &open);
		burn(m, 1);
		if (!s && !(s = retreat(m, &p, &open))) return NULL;
	}
	return s;
}

// leading_class finds a class that the first byte of any match is in.
static bool leading_class(lw_matcher *m, class *item) {
	const char *p = m->pattern, *end = m->pattern_end;
	if (end - p > 1 && p[0] == '(' && p[1] != ')') p++;
	if (p == end || *p == '(' || *p == ')' || *p == '$') return false;
	if (*p == '%' && p + 1 < end && (p[1] == 'b' || p[1] == 'f' || isdigit((unsigned char)p[1]))) return false;
	*item = parse_class(m, p);
	return item->end == end || (*item->end != '*' && *item->end != '-' && *item->end != '?');
}

const char *lw_search(lw_matcher *m, const char **s) {
	class item = {0};
	bool skips = leading_class(m, &item);
	for (const char *at = *s; at <= m->subject_end; at++) {
		if (skips && !accepts(m, item, at)) continue;
		const char *end = lw_match(m, at);
		if (end) {
			*s = at;
			return end;
		}
	}
	return NULL;
}
