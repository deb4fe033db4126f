package login

import "testing"

func TestRegionOf(t *testing.T) {
	for host, want := range map[string]string{
		"b-1.demo.abc123.c2.kafka.eu-west-1.amazonaws.com":          "eu-west-1",
		"b-1.us-east-1.abc123.c2.kafka.us-gov-west-1.amazonaws.com": "us-gov-west-1",
		"boot-abc.c1.kafka-serverless.ap-south-1.amazonaws.com.":    "ap-south-1",
		"B-2.demo.abc.c2.kafka.cn-north-1.amazonaws.com.cn":         "cn-north-1",
		"kafka.eu-west-1.example.com":                               "",
		"lb-1.elb.eu-west-1.amazonaws.com":                          "",
		"localhost":                                                 "",
	} {
		if got := regionOf(host); got != want {
			t.Errorf("%s: got %q, want %q", host, got, want)
		}
	}
}
