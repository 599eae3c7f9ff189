package auth

var awsKeys = []string{"aws_access_key_id", "aws_secret_access_key", "aws_session_token", "aws_default_region", "aws_cluster_name", "aws_role_arn", "aws_external_id", "aws_role_session_name", "aws_endpoint_url"}

func awsMethod(_ Host, source property) (*method, error) {
	return nil, source.invalid("is not supported")
}
