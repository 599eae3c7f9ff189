package auth

func openShiftMethod(_ Host, source property) (*method, error) {
	return nil, source.invalid("is not supported")
}
