"""A conformance suite for each protocol: `X_CHECKS`, whose checks each take an `XRig`.

A check raises `AssertionError`, or `unittest.SkipTest` if it is about an ability that the object
lacks, so any test framework can run it:

    @pytest.mark.parametrize("check", GRADER_CHECKS)
    def test_my_grader_conforms(check):
        check(GraderRig(...))
"""
