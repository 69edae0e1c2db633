package analysis

func (c *checker) checkScripts() {}
