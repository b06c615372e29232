"""What a server shares among its visitors. It knows no Streamlit."""
