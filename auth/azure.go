package auth

func azureMethod(_ Host, source property) (*method, error) {
	return nil, source.invalid("is not supported")
}
