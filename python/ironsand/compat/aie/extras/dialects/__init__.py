"""Operations on traced values."""
