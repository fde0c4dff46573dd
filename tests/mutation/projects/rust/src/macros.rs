macro_rules! ensure {
    ($condition:expr, $error:expr) => {
        if !$condition {
            return Err($error);
        }
    };
}

macro_rules! percent {
    ($amount:expr, $share:expr) => {
        ($amount * $share + 50) / 100
    };
}

macro_rules! vehicle {
    ($name:ident, $axles:expr) => {
        pub struct $name;

        impl Vehicle for $name {
            fn axles(&self) -> Cost {
                $axles
            }
        }
    };
}
