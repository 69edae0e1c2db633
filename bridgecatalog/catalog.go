package bridgecatalog

// A Catalog holds the nodes of one package.
type Catalog struct{}
