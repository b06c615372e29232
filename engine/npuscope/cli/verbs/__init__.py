"""A module for each verb, with `main(arguments) -> int`. Only the verb that is asked for is imported."""
